"""What the runtime API and the driver API translate alike, since their structs and special handles agree."""
