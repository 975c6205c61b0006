#!/bin/bash
exec /opt/mlbench/bin/mlbench run-job /home/user/results/toy_20261225_143341 --job 0
