"""Learn how a scene normally moves, then say live which tracks are unusual and why."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from offpath.comparison import compare as compare
    from offpath.components.base import Learned as Learned
    from offpath.components.classifier import Classifier as Classifier
    from offpath.components.detector import Detector as Detector
    from offpath.components.detector import Evidence as Evidence
    from offpath.components.detector import Finding as Finding
    from offpath.components.preprocessor import Preprocessor as Preprocessor
    from offpath.components.scene_learner import SceneLearner as SceneLearner
    from offpath.components.selector import Candidate as Candidate
    from offpath.components.selector import Group as Group
    from offpath.components.selector import Selection as Selection
    from offpath.components.selector import Selector as Selector
    from offpath.components.sink import Sink as Sink
    from offpath.components.training import Training as Training
    from offpath.components.transition_model import TransitionModel as TransitionModel
    from offpath.detectors.outliers import OutlierDetector as OutlierDetector
    from offpath.errors import InputError as InputError
    from offpath.errors import ModelError as ModelError
    from offpath.errors import OffpathWarning as OffpathWarning
    from offpath.errors import PluginError as PluginError
    from offpath.feedback import Verdict as Verdict
    from offpath.hooks import hookimpl as hookimpl
    from offpath.io import Reader as Reader
    from offpath.io import read_tracks as read_tracks
    from offpath.itineraries import Itineraries as Itineraries
    from offpath.learning.fitting import fit as fit
    from offpath.model import Model as Model
    from offpath.model import load as load
    from offpath.monitor import Event as Event
    from offpath.monitor import Monitor as Monitor
    from offpath.paths import TICK as TICK
    from offpath.paths import Paths as Paths
    from offpath.pipeline.loading import load_pipeline as load_pipeline
    from offpath.regions import Mixture as Mixture
    from offpath.regions import Role as Role
    from offpath.registry import Registry as Registry
    from offpath.results import Results as Results
    from offpath.tracks import Tracks as Tracks
    from offpath.transition_table import TransitionTable as TransitionTable

__version__ = "0.1.0"

# Names load on first use, so that monitoring never pays for what only learning needs.
_HOMES = {
    "Candidate": "components.selector",
    "Classifier": "components.classifier",
    "Detector": "components.detector",
    "Event": "monitor",
    "Evidence": "components.detector",
    "Finding": "components.detector",
    "Group": "components.selector",
    "InputError": "errors",
    "Itineraries": "itineraries",
    "Learned": "components.base",
    "Mixture": "regions",
    "Model": "model",
    "ModelError": "errors",
    "Monitor": "monitor",
    "OffpathWarning": "errors",
    "OutlierDetector": "detectors.outliers",
    "Paths": "paths",
    "PluginError": "errors",
    "Preprocessor": "components.preprocessor",
    "Reader": "io",
    "Registry": "registry",
    "Results": "results",
    "Role": "regions",
    "SceneLearner": "components.scene_learner",
    "Selection": "components.selector",
    "Selector": "components.selector",
    "Sink": "components.sink",
    "TICK": "paths",
    "Tracks": "tracks",
    "Training": "components.training",
    "TransitionModel": "components.transition_model",
    "TransitionTable": "transition_table",
    "Verdict": "feedback",
    "compare": "comparison",
    "fit": "learning.fitting",
    "hookimpl": "hooks",
    "load": "model",
    "load_pipeline": "pipeline.loading",
    "read_tracks": "io",
}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'offpath' has no attribute {name!r}")
    globals()[name] = value = getattr(import_module(f"offpath.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return __all__
