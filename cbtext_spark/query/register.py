"""The `register` command: the warehouse's tables in a Spark catalog."""

import re

from cbtext_spark.errors import UserError
from cbtext_spark.io.filesystem import to_absolute_uri
from cbtext_spark.warehouse.warehouse import Warehouse


def register_tables(warehouse: Warehouse, database: str, persistent: bool) -> list[str]:
    """Create each table in `database` of the session's catalog, and return the SQL statements."""
    if not re.fullmatch(r"\w+(\.\w+)?", database, re.ASCII):
        raise UserError(
            "The database takes a plain name, or catalog.name, of letters, digits and _."
        )
    spark = warehouse.spark
    catalog = database.partition(".")[0] if "." in database else spark.catalog.currentCatalog()
    is_in_memory = spark.conf.get("spark.sql.catalogImplementation") == "in-memory"
    if persistent and catalog == "spark_catalog" and is_in_memory:
        raise UserError(
            "This session's catalog is in memory, and would end with this command. Submit it with "
            "--conf spark.sql.catalogImplementation=hive, or name another catalog as catalog.name."
        )
    statements = [f"CREATE DATABASE IF NOT EXISTS {database}"]
    for table in filter(warehouse.has_table, warehouse.tables.values()):
        name = f"{database}.{table.name}"
        uri = warehouse.storage.get_table_uri(table)
        if spark.catalog.tableExists(name):
            existing_uri = spark.sql(f"DESCRIBE DETAIL {name}").collect()[0].location
            if to_absolute_uri(existing_uri) != to_absolute_uri(uri):
                raise UserError(
                    f"{name} exists, with its data at {existing_uri}. Name another database."
                )
        location = uri.replace("\\", "\\\\").replace("'", "\\'")
        statements.append(f"CREATE TABLE IF NOT EXISTS {name} USING DELTA LOCATION '{location}'")
    for statement in statements:
        spark.sql(statement)
    return statements
