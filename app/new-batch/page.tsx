export { NewBatchPage as default } from "@/components/batch/new-batch-page";
