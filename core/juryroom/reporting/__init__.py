"""What all the checks come to: the map of threats, the checklist and the report."""
