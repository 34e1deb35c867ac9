use super::*;

fn printed(text: &str, arguments: &str) -> Result<String> {
    let mut out = Vec::new();
    report(text, &options(arguments.split_whitespace().map(OsString::from))?, &mut out)?;
    Ok(String::from_utf8(out)?)
}

fn paths(text: &str) -> Result<String> {
    Ok(Vec::from_iter(read::read(text)?.paths.iter().map(|path| path.concat())).join(" "))
}

#[test]
fn the_way_a_column_was_saved_does_not_matter() -> Result<()> {
    let plain = simulated()?;
    for ending in ["\r\n", "\r", " \t\n  ", ";;\n"] {
        let saved = format!("\u{feff}\n{}\n\n", plain.replace('\n', ending));
        assert_eq!(printed(&saved, "")?, printed(&plain, "")?);
    }
    assert_eq!(paths("State\na\n\"a\"\nNA\n\"b, c\"\nb c")?, "aa b, cb c");
    assert_eq!(paths("\"\",\"x\"\n\"1\",\"a\"\n\"2\",\"b\"")?, "ab");
    assert_eq!(paths(",0\n0,1\n1,0\n2,1")?, "101");
    assert_eq!(paths("é\ne\u{301}")?, "éé");
    assert_eq!(paths("rain\nlight rain\nrain")?, "rainlight rainrain");
    Ok(())
}

#[test]
fn a_table_is_put_in_order_and_split_at_its_gaps() -> Result<()> {
    let rows = "2,1,x\n1,10,d\n1,8,b\n2,2,y\n1,7,a\n1,11,e\n1,12,NA\n1,13,f\n1,,g\n";
    for heading in ["", "firm,when,grade\n"] {
        for delimiter in [",", ";", "\t", " , "] {
            assert_eq!(paths(&format!("{heading}{rows}").replace(',', delimiter))?, "ab de f xy");
        }
    }
    assert_eq!(paths(",ID,age,time,state\n1,k,9,1,a\n2,k,9,2,b")?, "ab");
    assert_eq!(paths("year,state,id\n2005,b,k\n2000,a,k\n2015,c,k")?, "ab c");
    assert_eq!(paths("k,2024-02-28,a\nk,2024-02-29,b\nk,2024-03-01,c\nk,2024-03-03,d")?, "abc d");
    assert_eq!(paths("k,2023-12-31,a\nk,2024-03-31,b\nk,2024-06-30,c\nk,2024-12-31,d")?, "abc d");
    assert_eq!(paths(",firm,year,rating\n7,k,2002,b\n3,k,2001,a")?, "ab");
    assert_eq!(paths("k,202311,a\nk,202312,b\nk,202401,c\nk,202403,d")?, "abc d");
    assert_eq!(paths("k,20231231,a\nk,20240131,b\nk,20240229,c\nk,20240430,d")?, "abc d");
    assert_eq!(paths("k,202312,a\nk,202313,b\nk,202401,c")?, "ab c");
    assert_eq!(paths("k,2024-01-01 00:00:00,a\nk,2024-01-02 00:00:00,b")?, "ab");
    Ok(())
}

#[test]
fn states_that_were_never_left_close_no_class() -> Result<()> {
    let text = printed("a\nb\na\nc\nNA\nb\nd", "")?;
    assert!(text.contains("Transient class: a, b") && !text.contains("Closed"), "{text}");
    assert_eq!(text.matches("Does it absorb?").count(), 2);
    let text = printed("a\nb\na\nc", "")?;
    assert!(text.contains("stationary law\na     0.5000000\nb     0.5000000"), "{text}");
    Ok(())
}

#[test]
fn a_forecast_respects_an_absorbing_state() -> Result<()> {
    // P(a, a) is uniform under the posterior, so that 1 − P(a, a)² has the limits 0.05 and 0.999.
    let text = printed("a\na\nz", "--absorbing z --steps=2")?;
    assert!(text.contains("a     z     0.7500       [0.0"), "{text}");
    assert!(text.ends_with("z     z     1.0000       [1.0000, 1.0000]\n"), "{text}");
    Ok(())
}

#[test]
fn bad_input_is_named() {
    for (text, arguments, cause) in [
        ("a\nb\n\na", "", "line 3 is blank"),
        ("a\r\nb\r\n \r\na", "", "line 3 is blank"),
        ("a\n2,b", "", "line 1 has 1 field"),
        ("a,b,a,b", "", "line 1 has 4 field"),
        ("a,b,a\nb,b,a", "", "the time on line 1"),
        ("a\nb\na b\na", "", "line 3, \"a b\", seems to hold several"),
        ("a b\nb a", "", "line 1, \"a b\", seems"),
        (">gene\nACGTTGCA\nTTGACCAG", "", "line 2 looks like a string"),
        ("Sun\nrain\nsun", "", "\"Sun\" on line 1 and \"sun\" on line 3"),
        ("'a'\nb\na", "", "case, quoting"),
        ("a\n\"b\na\nb", "", "line 2 holds '\\n'"),
        ("1,1,a\n\n1,2,b\n1,1,c", "", "lines 1 and 4 both have the id \"1\" and the time 1"),
        (",x\n1,a\n3,b", "", "line 1 has 2 field"),
        (
            "1,0,a\n1,12,b\n1,24,a\n1,36,a\n1,48,b\n1,60,a\n1,72,a\n1,73,z",
            "",
            "lines 7 and 8 are 1 ",
        ),
        ("1,2020-12,a\n1,2021-12,b\n1,2022-12,a\n1,2023-05,z", "", "lines 3 and 4 are 5 month"),
        ("1,1,a\n1,1.5,b", "", "line 2 is \"1.5\""),
        ("a\nb\nc", "--steps 2", "\"c\". Does it absorb?"),
        ("a\nb\na", "--absorbing b", "\"b\" is declared absorbing"),
        ("a\nb\na", "--absorbing c", "no state \"c\""),
        ("a\nb\na", "--steps -1", "whole number"),
        ("", "", "no labels"),
        ("a", "", "too short"),
    ] {
        let message = printed(text, arguments).unwrap_err().to_string();
        assert!(message.contains(cause), "{text:?}: {message}");
    }
}
