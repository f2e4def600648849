"""Write results: tables, folders and databases."""
