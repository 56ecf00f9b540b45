"""Drawing rooms and comparing them with a photo's cues.

The coarse tier scores proxy boxes, thousands of hypotheses per call. The fine tier draws real meshes.
"""
