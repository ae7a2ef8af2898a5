"""Theme, icons, grading scales and the report template."""
