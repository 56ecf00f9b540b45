"""The templates of plans and pages. Everything put into them is escaped."""

from functools import cache
from typing import Any

import jinja2


@cache
def _environment() -> jinja2.Environment:
    loader = jinja2.PackageLoader("dollhouse.drawing")
    return jinja2.Environment(loader=loader, autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)


def fill(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(values)
