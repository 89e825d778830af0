"""Site templates: selectors learned from one result page that read the site's other pages."""

from segmenter.templates.site.storage import load
from segmenter.templates.site.template import SiteTemplate

__all__ = ["SiteTemplate", "load"]
