"""What a finished room looks like, from its photos: colours, textures, and masks that follow their edges."""
