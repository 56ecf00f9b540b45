"""The OpenGL renderer: headless EGL through moderngl, for GPUs."""
