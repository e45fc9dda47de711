"""Tables: delimited text and arrays."""
