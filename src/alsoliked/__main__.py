from alsoliked.cli.main import main

main()
