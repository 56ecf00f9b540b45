"""Reading 3D files into parts with materials."""
