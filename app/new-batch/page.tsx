export { NewBatchPage as default } from "@/components/batch/new/new-batch-page";
