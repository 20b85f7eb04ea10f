"""An item as HTML, the same in the studio and in the report. Nothing in it runs or is fetched."""
