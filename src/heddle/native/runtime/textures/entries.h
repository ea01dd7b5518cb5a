// The rows of entry_table.h for arrays, textures and surfaces.
