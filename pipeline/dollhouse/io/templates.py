"""Filling the templates of plans and pages. Everything put into them is escaped."""

from functools import cache
from typing import Any

import jinja2


@cache
def _environment(package: str) -> jinja2.Environment:
    loader = jinja2.PackageLoader(package)
    return jinja2.Environment(loader=loader, autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)


def fill(package: str, template: str, /, **values: Any) -> str:
    """A template in a package's `templates` folder."""
    return _environment(package).get_template(template).render(values)
