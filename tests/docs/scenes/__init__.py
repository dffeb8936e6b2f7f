"""What each page takes for granted, and checks of what its prose says."""


class Scenes(dict):
    """As a decorator, it makes a function the scene of the page with its name."""

    def __call__(self, scene):
        self[scene.__name__.replace("_", "-")] = scene
        return scene
