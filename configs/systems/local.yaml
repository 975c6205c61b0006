name: local
description: This host, on its GPUs if it has any, else on its CPUs.
launcher: local
