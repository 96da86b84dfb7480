"""All that a plugin may import, beside `shopbid.config.fields` and `shopbid.errors`."""
