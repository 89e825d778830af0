"""Site templates: selectors learned from one result page that read the site's other pages."""
