"""General learners that the age and pose estimators share."""
