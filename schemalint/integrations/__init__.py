"""One module for each agent framework. Importing it needs that framework."""
