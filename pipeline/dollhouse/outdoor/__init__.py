"""Street photos and stereo pairs as pop-up models (K chapter 4)."""
