export { PreviewPage as default } from "@/components/try/preview-page";
