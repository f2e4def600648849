"""Golden records: one value for each column of each entity."""
