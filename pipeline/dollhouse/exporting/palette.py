"""One colour per category, the same in overlays, plans and pages."""

from dollhouse.scene.categories import CATEGORIES

_FAMILIES = {
    "#3b82f6": ("bed", "crib"),
    "#ef4444": ("sofa",),
    "#f59e0b": ("chair", "armchair", "stool", "bench", "ottoman"),
    "#22c55e": ("table", "coffee_table", "side_table", "desk"),
    "#ec4899": ("nightstand",),
    "#a855f7": ("dresser", "wardrobe", "cabinet", "tv_stand"),
    "#14b8a6": ("shelf", "counter", "vanity"),
    "#06b6d4": ("refrigerator", "toilet", "sink", "bathtub", "shower"),
    "#6366f1": ("stove", "dishwasher", "microwave"),
    "#c2410c": ("fireplace",),
    "#65a30d": ("plant",),
    "#d6a77a": ("picture", "mirror", "rug", "curtain"),
    "#eab308": ("lamp",),
    "#64748b": ("tv", "other"),
}
COLOR_OF = {
    category: next(code for code, members in _FAMILIES.items() if category in members) for category in CATEGORIES
}

COLOR_OF |= {"door": "#b45309", "window": "#38bdf8", "passage": "#84cc16"}

SHELL_COLORS = {
    "wall": (232, 228, 220),
    "floor": (196, 170, 136),
    "ceiling": (245, 245, 245),
    "frame": (250, 250, 248),
    "bar": (250, 250, 248),
    "skirting": (240, 239, 235),
    "section": (226, 224, 220),
    "leaf": (176, 140, 104),
    "handle": (90, 90, 96),
    "pane": (196, 222, 240),
}
"""sRGB, for the room itself in a 3D model."""
