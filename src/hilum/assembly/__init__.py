"""Hospital exports to a case table, with nothing from after each case's index time."""
