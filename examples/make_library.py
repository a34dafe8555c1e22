"""Write library.csv and books.csv: made-up loans, by made-up members, of public-domain books."""

import csv
import random
from datetime import date, timedelta
from pathlib import Path

SHELVES = {
    "Romance": "Pride and Prejudice; Emma; Persuasion; Sense and Sensibility; Jane Eyre; "
    "Wuthering Heights; North and South; Mansfield Park; A Room with a View; Northanger Abbey; "
    "The Tenant of Wildfell Hall; Far from the Madding Crowd",
    "Mystery": "The Hound of the Baskervilles; A Study in Scarlet; The Sign of the Four; "
    "The Moonstone; The Woman in White; The Thirty-Nine Steps; The Innocence of Father Brown; "
    "The Riddle of the Sands; The Mystery of the Yellow Room; The Secret Agent; "
    "The Valley of Fear; Lady Audley's Secret",
    "Science fiction": "The Time Machine; The War of the Worlds; Frankenstein; The Invisible Man; "
    "Twenty Thousand Leagues Under the Seas; The Lost World; The Island of Doctor Moreau; "
    "Flatland; From the Earth to the Moon; A Princess of Mars; Herland; The First Men in the Moon",
    "Adventure": "Treasure Island; The Count of Monte Cristo; The Three Musketeers; Kidnapped; "
    "Robinson Crusoe; The Call of the Wild; Moby-Dick; King Solomon's Mines; Ivanhoe; White Fang; "
    "The Prisoner of Zenda; Around the World in Eighty Days",
    "Children": "Alice's Adventures in Wonderland; The Secret Garden; The Wind in the Willows; "
    "Anne of Green Gables; Little Women; The Jungle Book; Heidi; Black Beauty; "
    "The Railway Children; The Wonderful Wizard of Oz; Five Children and It; A Little Princess",
    "Drama": "Hamlet; Macbeth; King Lear; Twelfth Night; The Tempest; Othello; A Doll's House; "
    "The Importance of Being Earnest; The Cherry Orchard; Antigone; Tartuffe; Uncle Vanya",
    "Gothic": "Dracula; The Picture of Dorian Gray; The Turn of the Screw; Carmilla; "
    "Strange Case of Dr Jekyll and Mr Hyde; The Castle of Otranto; The Phantom of the Opera; "
    "The Mysteries of Udolpho; The Monk; The King in Yellow; Uncle Silas; The Great God Pan",
    "Realism": "Great Expectations; Middlemarch; Anna Karenina; Crime and Punishment; "
    "Madame Bovary; War and Peace; David Copperfield; Bleak House; Vanity Fair; Silas Marner; "
    "The Brothers Karamazov; Fathers and Sons",
}


def main():
    chance = random.Random(1)
    books = [(title, shelf) for shelf, titles in SHELVES.items() for title in titles.split("; ")]
    loans = []
    for member in range(1, 401):
        tastes = chance.sample(list(SHELVES), 2)
        appeal = [
            (25 if shelf == tastes[0] else 8 if shelf == tastes[1] else 1) / (2 + place % 12)
            for place, (_, shelf) in enumerate(books)
        ]
        for book in chance.choices(range(len(books)), appeal, k=3 + int(chance.expovariate(1 / 7))):
            day = date(2025, 1, 1) + timedelta(chance.randrange(365))
            loans.append((day, f"M{member:03}", f"B{book + 1:02}", books[book][0]))
    catalogue = [(f"B{place:02}", *book) for place, book in enumerate(books, 1)]
    for name, header, rows in (
        ("library.csv", ("loan_date", "member_id", "book_id", "title"), sorted(loans)),
        ("books.csv", ("book_id", "title", "category"), catalogue),
    ):
        with Path(__file__).with_name(name).open("w", newline="") as file:
            csv.writer(file, lineterminator="\n").writerows([header, *rows])


if __name__ == "__main__":
    main()
