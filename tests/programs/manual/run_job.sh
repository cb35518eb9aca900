#!/bin/sh
# Stands for a framework's wrapper.
exec auger record -- ./event_loop
