"""Comparing methods: planning, fitting, scoring and publishing."""
