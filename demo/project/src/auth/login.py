def check(pw):
    return len(pw) >= 4
