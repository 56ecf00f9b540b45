"""Finding the furnished room that agrees best with a photo's cues."""
