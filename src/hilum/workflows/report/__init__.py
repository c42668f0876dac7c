"""`report`: the tables, figures and text of a manuscript."""
