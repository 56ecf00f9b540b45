"""From a photo's cues to cameras and room boxes."""
