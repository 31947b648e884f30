from tfdata_playground.cli import main

main()
