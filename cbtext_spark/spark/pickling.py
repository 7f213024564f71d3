"""On import, makes Spark 3.5 pickle with the installed cloudpickle.

The copy inside pyspark 3.5 calls a private function of `pickle` that Python 3.14 changed. It then
resolves no class or function by name, and copies each by value until the stack overflows.
"""

import cloudpickle
import pyspark
from pyspark import serializers

if pyspark.__version__.startswith("3."):
    serializers.cloudpickle = cloudpickle
