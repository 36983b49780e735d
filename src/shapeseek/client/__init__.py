"""The Python client. `shapeseek` offers these names too."""

from shapeseek.client.entries import Duplicate, Entry, Filter, Page, View
from shapeseek.client.hits import Hit, Hits
from shapeseek.client.inputs import File
from shapeseek.client.library import Library, connect, open
from shapeseek.client.queries import Query
from shapeseek.client.reports import Added, CheckReport, IndexReport, Info, Problem, Progress
from shapeseek.client.services import Services
from shapeseek.errors import ShapeseekError

__all__ = [
    "Added",
    "CheckReport",
    "Duplicate",
    "Entry",
    "File",
    "Filter",
    "Hit",
    "Hits",
    "IndexReport",
    "Info",
    "Library",
    "Page",
    "Problem",
    "Progress",
    "Query",
    "Services",
    "ShapeseekError",
    "View",
    "connect",
    "open",
]
