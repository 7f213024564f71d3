"""The Spark session, Java, jars, the cluster bundle and Arrow conversion."""
