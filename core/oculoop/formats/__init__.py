"""Images, DICOM, masks, tables and packets, in and out."""
