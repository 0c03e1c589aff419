"""The webcam application: it names and follows what a camera sees, and can be taught."""

from cnnlib.widgets.webcam.widget import Webcam, webcam

__all__ = ["Webcam", "webcam"]
