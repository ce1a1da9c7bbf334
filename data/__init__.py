"""Reading tables, the samples and the upload store."""
