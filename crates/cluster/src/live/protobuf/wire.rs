//! Splits a protobuf message into its numbered fields.

use crate::dump::Damage;

/// The value of a field, before its type is known.
#[derive(Clone, Copy, Debug, Default)]
pub(super) enum Raw<'a> {
    /// A field that is left out is zero or empty.
    #[default]
    Absent,
    Varint(u64),
    Bytes(&'a [u8]),
}

impl<'a> Raw<'a> {
    pub(super) fn is_zero(self) -> bool {
        matches!(self, Raw::Absent | Raw::Varint(0) | Raw::Bytes([]))
    }

    pub(super) fn bytes(self) -> Result<&'a [u8], Damage> {
        match self {
            Raw::Absent => Ok(&[]),
            Raw::Bytes(bytes) => Ok(bytes),
            Raw::Varint(_) => Err(Damage::Protobuf),
        }
    }

    pub(super) fn integer(self) -> Result<i64, Damage> {
        match self {
            Raw::Absent => Ok(0),
            Raw::Varint(number) => Ok(number.cast_signed()),
            Raw::Bytes(_) => Err(Damage::Protobuf),
        }
    }

    /// One field of the message that this value holds.
    pub(super) fn field(self, number: u64) -> Result<Option<Raw<'a>>, Damage> {
        let mut fields = Fields::of(self.bytes()?);
        let found = fields.find(|field| !field.as_ref().is_ok_and(|(own, _)| *own != number));
        Ok(found.transpose()?.map(|(_, raw)| raw))
    }
}

pub(super) struct Fields<'a> {
    rest: &'a [u8],
}

impl<'a> Fields<'a> {
    pub(super) fn of(message: &'a [u8]) -> Self {
        Fields { rest: message }
    }

    fn varint(&mut self) -> Option<u64> {
        let length = self.rest.iter().take(10).position(|byte| byte & 0x80 == 0)? + 1;
        Some(self.rest.split_off(..length)?.iter().rev().fold(0, |sum, byte| sum << 7 | u64::from(byte & 0x7f)))
    }

    fn read(&mut self) -> Option<(u64, Raw<'a>)> {
        let key = self.varint()?;
        let length = match key & 7 {
            0 => return Some((key >> 3, Raw::Varint(self.varint()?))),
            1 => 8,
            2 => usize::try_from(self.varint()?).ok()?,
            5 => 4,
            _ => return None,
        };
        Some((key >> 3, Raw::Bytes(self.rest.split_off(..length)?)))
    }
}

impl<'a> Iterator for Fields<'a> {
    type Item = Result<(u64, Raw<'a>), Damage>;

    fn next(&mut self) -> Option<Self::Item> {
        (!self.rest.is_empty()).then(|| self.read().ok_or(Damage::Protobuf))
    }
}
