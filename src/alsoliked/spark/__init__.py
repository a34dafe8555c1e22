"""The same answers on Apache Spark, for logs that outgrow one machine."""

from importlib.util import find_spec

from alsoliked.errors import OptionError

if not (find_spec("pyspark") and find_spec("pandas")):
    raise OptionError("Spark is not installed. In alsoliked's folder, run: pip install '.[spark]'")

from alsoliked.spark.queries import recommend, similar_items, similar_users

__all__ = ["recommend", "similar_items", "similar_users"]
