"""Gives a PLC the verdict of each part, over MQTT and Modbus TCP. docs/plc.md is the contract."""
