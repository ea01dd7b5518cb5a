// The rows of entry_table.h for the driver API.
