"""Results as sentences, tables and JSON, for the pages and the commands alike."""
