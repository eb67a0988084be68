from pydantic import BaseModel


class Shelf(BaseModel):
    floor: int = 1
