"""Site templates: selectors learned from one result page that read the site's other pages."""

from segmenter.templates.site.storage import SiteTemplate, load

__all__ = ["SiteTemplate", "load"]
