from pydantic import BaseModel
from stored_shelves import Shelf


class Book(BaseModel):
    """Adds a book."""

    shelf: Shelf
