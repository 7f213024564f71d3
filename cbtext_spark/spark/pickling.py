"""Makes Spark pickle with the installed cloudpickle, on import.

The copy inside pyspark 3.5 calls a private function of `pickle` that Python 3.14 changed. It then
resolves no class or function by name, and copies each by value until the stack overflows.
"""

import cloudpickle
from pyspark import serializers

serializers.cloudpickle = cloudpickle
